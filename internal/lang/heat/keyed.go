package heat

import (
	"net/url"
	"path"
	"strings"
)

// Keyed finds, for a Loader, files that are named as in Heat's API.
//
// To Heat a file's name is only a key. The loader resolves it against the file that names
// it, so what is left of the key is the end of the name that it asks for.
func Keyed(files map[string][]byte) func(name string) ([]byte, bool) {
	byEnd := map[string][]byte{}
	for key, text := range files {
		if unescaped, err := url.PathUnescape(key); err == nil {
			key = unescaped
		}
		byEnd[path.Join("/", key)] = text
	}
	return func(name string) ([]byte, bool) {
		if text, ok := files[name]; ok {
			return text, true
		}
		for end := path.Join("/", name); end != ""; {
			if text, ok := byEnd[end]; ok {
				return text, true
			}
			end = end[strings.IndexByte(end[1:]+"/", '/')+1:]
		}
		return nil, false
	}
}
