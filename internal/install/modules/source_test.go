package modules

import "testing"

func TestParseLocation(t *testing.T) {
	for source, want := range map[string][2]string{
		"github.com/acme/net":                         {"git::https://github.com/acme/net.git", ""},
		"github.com/acme/net.git/a//b?ref=v1":         {"git::https://github.com/acme/net.git?ref=v1", "a/b"},
		"git@example.com:acme/net.git//a?ref=v1":      {"git::ssh://git@example.com/acme/net.git?ref=v1", "a"},
		"git::me@example.com:net.git":                 {"git::ssh://me@example.com/net.git", ""},
		"git::ssh://git@example.com:2222/net.git":     {"git::ssh://git@example.com:2222/net.git", ""},
		"https://[::1]/net.zip//a?next=https://b//c":  {"http::https://[::1]/net.zip?next=https://b//c", "a"},
		"git::https://example.com/net.git//a/b?ref=x": {"git::https://example.com/net.git?ref=x", "a/b"},
	} {
		l, err := parseLocation(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := [2]string{l.address(), l.subdir}; got != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}
