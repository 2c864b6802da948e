package constraint

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
)

func TestConstraints(t *testing.T) {
	for _, c := range []struct{ text, spelt, allows, refuses string }{
		{"~> 1", "~> 1.0", "1.0.0 1.9.0", "0.9.0 2.0.0"},
		{"~>1.2", "~> 1.2", "1.2.0 1.10.0", "1.1.9 2.0.0 1.3.0-rc1"},
		{"~> 1.2.3", "~> 1.2.3", "1.2.3 1.2.10", "1.2.2 1.3.0"},
		{"<2,>= 1.0, >=1, != 1.5", ">= 1.0.0, != 1.5.0, < 2.0.0", "1.0.0 1.5.1", "1.5.0 2.0.0"},
		{"= 1.0.0-beta1", "1.0.0-beta1", "1.0.0-beta1", "1.0.0 1.0.0-beta2"},
		{"> 1, <= 2", "> 1.0.0, <= 2.0.0", "2.0.0", "1.0.0"},
	} {
		set, err := Parse(c.text)
		if err != nil || set.String() != c.spelt {
			t.Errorf("%q is spelt %q (%v)", c.text, set, err)
		}
		for want, versions := range map[bool]string{true: c.allows, false: c.refuses} {
			for text := range strings.FieldsSeq(versions) {
				if set.Allows(version.Must(version.NewVersion(text))) != want {
					t.Errorf("%q allows %s: want %v", c.text, text, want)
				}
			}
		}
	}
	for _, text := range []string{"", "=> 1", "1.0,", "latest", "~> 1.x"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
