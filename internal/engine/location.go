package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// StoreVariable is the environment variable that names the default store.
const StoreVariable = "UNELIDE_STORE"

func defaultLocation() (string, error) {
	if location := os.Getenv(StoreVariable); location != "" {
		return location, nil
	}
	folder, err := dataFolder(runtime.GOOS)
	if err != nil {
		return "", fmt.Errorf("find your data folder: %w", err)
	}
	return filepath.Join(folder, "unelide", "unelide.db"), nil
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
