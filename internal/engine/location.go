package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/postgres"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/text/textutil"
)

// StoreVariable is the environment variable that names the default store.
const StoreVariable = "UNELIDE_STORE"

// A mistyped connection string must not become a file that is named for a password.
var connectionString = textutil.Pattern(`(?i)^\s*["']?([\w+.:-]{2,}://|postgres(ql)?:|(host|hostaddr|dbname|user|password)=\S+\s+\w+=)`)

// Locate gives the path or URL that [Open] would use for location, without opening it.
func Locate(location string) (_ string, err error) {
	if location == "" {
		location, err = defaultLocation()
	}
	if !postgres.IsURL(location) && connectionString().MatchString(location) {
		return "", errors.New("a store is a file's path, or a URL that starts with postgres://")
	}
	return location, err
}

func openStore(ctx context.Context, location string) (store.Store, error) {
	if postgres.IsURL(location) {
		return postgres.Open(ctx, location)
	}
	return sqlite.Open(ctx, location)
}

func defaultLocation() (string, error) {
	if location := os.Getenv(StoreVariable); location != "" {
		return location, nil
	}
	folder, err := DataFolder()
	return filepath.Join(folder, "unelide.db"), err
}

// DataFolder is ours among the user's data. It holds the default store.
func DataFolder() (string, error) {
	folder, err := dataFolder(runtime.GOOS)
	if err != nil {
		return "", fmt.Errorf("find your data folder: %w", err)
	}
	return filepath.Join(folder, "unelide"), nil
}

// dataFolder is where programs keep the user's data on the system goos.
func dataFolder(goos string) (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	if folder := os.Getenv("LOCALAPPDATA"); goos == "windows" && folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	switch goos {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	case "windows":
		return filepath.Join(home, "AppData", "Local"), nil
	}
	return filepath.Join(home, ".local", "share"), nil
}
