//go:build unix && !linux

package lock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock uses flock, which on macOS and the BSDs conflicts with the peers' fcntl locks.
func tryLock(f *os.File) (held bool, err error) {
	err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	return errors.Is(err, unix.EWOULDBLOCK), err
}

func unlock(f *os.File) error { return unix.Flock(int(f.Fd()), unix.LOCK_UN) }
