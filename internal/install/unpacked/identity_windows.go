package unpacked

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// fileIdentity names a file, and says when it last changed.
func fileIdentity(path string) (string, time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", time.Time{}, err
	}
	path, err = filepath.Abs(path)
	return fmt.Sprint(path, info.Sys().(*syscall.Win32FileAttributeData).CreationTime), info.ModTime(), err
}
