//go:build unix

package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// hasName reports whether any path still leads to f, such as a hard link kept as a backup.
func hasName(f *os.File) bool {
	var info unix.Stat_t
	return unix.Fstat(int(f.Fd()), &info) != nil || info.Nlink > 0
}
