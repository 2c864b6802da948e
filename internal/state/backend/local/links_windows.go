package local

import (
	"os"

	"golang.org/x/sys/windows"
)

// hasName reports whether any path still leads to f, such as a hard link kept as a backup.
func hasName(f *os.File) bool {
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil || info.NumberOfLinks > 0
}
