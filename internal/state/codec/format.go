package codec

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// Format is a kind of file, which names itself on its first line: "hearth plan 1".
type Format struct {
	Name    string
	Version int
}

// ErrOtherFormat says that a file is not of the kind expected.
var ErrOtherFormat = errors.New("the file is of another kind")

// Header returns the first line of a new file.
func (f Format) Header() []byte { return fmt.Appendf(nil, "hearth %s %d\n", f.Name, f.Version) }

// Body returns what follows the first line, if this Hearth can read it.
func (f Format) Body(data []byte) ([]byte, error) {
	rest, named := bytes.CutPrefix(data, []byte("hearth "+f.Name+" "))
	digits, body, ended := bytes.Cut(rest, []byte("\n"))
	version, err := strconv.Atoi(string(digits[:min(len(digits), 10)]))
	if !named || !ended || err != nil || version < 1 {
		return nil, ErrOtherFormat
	}
	return body, f.Check(version)
}

// Check refuses a version from a newer Hearth.
func (f Format) Check(version int) error {
	if version > f.Version {
		return fmt.Errorf("this %s was written by a newer Hearth (format %d; this one reads up to %d), and is left untouched", f.Name, version, f.Version)
	}
	return nil
}
