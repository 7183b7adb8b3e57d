package discover

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Walk lists the regular files under folder in lexical order, and what it could
// not list. It follows links to files, and folder itself may be a link.
func Walk(folder string) (files []File, problems []error) {
	return walk(folder, func(string, bool) bool { return true })
}

func walk(folder string, wants func(path string, isFolder bool) bool) (files []File, problems []error) {
	// The callback never fails, so neither does the walk.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !wants(path, d.IsDir()) {
			if d.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		var info fs.FileInfo
		if err == nil {
			info, err = os.Stat(path)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problems = append(problems, err)
		case info.Mode().IsRegular():
			files = append(files, File{Path: path, Folder: folder, Modified: info.ModTime()})
		}
		return nil
	})
	return files, problems
}
