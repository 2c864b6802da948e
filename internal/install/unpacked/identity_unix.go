//go:build unix

package unpacked

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// fileIdentity names a file, and says when it last changed by a clock that no program can set.
func fileIdentity(path string) (string, time.Time, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return fmt.Sprint(stat.Dev, stat.Ino), time.Unix(stat.Ctim.Unix()), err
}
