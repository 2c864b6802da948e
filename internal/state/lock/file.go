package lock

import (
	"fmt"
	"os"

	"hearth/internal/state/durable"
)

// File opens or creates path and locks it, until Release. If the
// lock is held, the error is a *HeldError with no holder.
func File(path string) (*os.File, error) {
	for {
		f, err := durable.Open(path, os.O_CREATE|os.O_RDWR)
		if err != nil {
			return nil, err
		}
		if err := Take(f); err != nil {
			_ = f.Close()
			return nil, err
		}
		if IsAt(f, path) {
			return f, nil
		}
		_ = f.Close() // the last holder replaced or removed it meanwhile
	}
}

// Take locks an open file without waiting.
func Take(f *os.File) error {
	switch held, err := tryLock(f); {
	case held:
		return new(HeldError)
	case err != nil:
		return fmt.Errorf("lock %s: %w", f.Name(), err)
	}
	return nil
}

// Release unlocks and closes f. Closing alone may free the lock only later: a child
// process that is just starting shares the open file, and Windows takes its time.
func Release(f *os.File) error {
	_ = unlock(f) // closing does it in the end
	return f.Close()
}

// IsAt reports whether path still names f. A lock on any other file protects nothing.
func IsAt(f *os.File, path string) bool {
	open, openErr := f.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
