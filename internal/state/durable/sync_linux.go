package durable

import (
	"os"
	"syscall"
)

// SyncData makes f's contents durable, and spares its timestamps where it can.
func SyncData(f *os.File) error {
	for {
		if err := syscall.Fdatasync(int(f.Fd())); err != syscall.EINTR {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}
