package heat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hearth/internal/lang/heat/document"
)

const fetchTimeout = time.Minute

// asURL returns nil for a path. A scheme of one letter is a drive.
func asURL(name string) *url.URL {
	if u, err := url.Parse(name); err == nil && len(u.Scheme) > 1 && strings.HasPrefix(name[len(u.Scheme):], ":/") {
		return u
	}
	return nil
}

func isRemote(name string) bool {
	u := asURL(name)
	return u != nil && u.Scheme != "file"
}

// canonical gives a name from the command line one spelling.
func canonical(name string) string {
	if asURL(name) != nil {
		return name
	}
	return path.Clean(filepath.ToSlash(name))
}

// resolve returns the name of what the file called from refers to. Like Heat's client, it treats both as URLs.
func resolve(from, ref string) string {
	if asURL(ref) != nil {
		return ref
	}
	if unescaped, err := url.PathUnescape(ref); err == nil && asURL(from) == nil {
		ref = unescaped
	}
	switch base := asURL(from); {
	case base != nil:
		relative, err := url.Parse(ref)
		if err != nil {
			relative = &url.URL{Path: ref}
		}
		return base.ResolveReference(relative).String()
	case path.IsAbs(ref) || filepath.IsAbs(ref):
		return canonical(ref)
	default:
		return path.Join(path.Dir(from), ref)
	}
}

// Fetch reads a file from the disk or the network.
func Fetch(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	source, err := open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, document.MaxBytes+1))
	if len(data) > document.MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", document.MaxBytes>>20)
	}
	return data, err
}

func open(ctx context.Context, name string) (io.ReadCloser, error) {
	switch u := asURL(name); {
	case u == nil:
		return os.Open(filepath.FromSlash(name))
	case u.Scheme == "file" && filepath.VolumeName(strings.TrimPrefix(u.Path, "/")) != "":
		return os.Open(u.Path[1:])
	case u.Scheme == "file":
		return os.Open(u.Path)
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("only paths and file, http and https URLs can be read")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, name, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}
