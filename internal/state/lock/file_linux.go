package lock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock takes a lock that conflicts with the peers' fcntl locks. Unlike theirs it
// belongs to the open file, so reading the same file elsewhere does not release it.
func tryLock(f *os.File) (held bool, err error) {
	err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES), err
}

func unlock(f *os.File) error {
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}
