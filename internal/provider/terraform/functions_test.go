package terraform

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// The parser would overflow its stack, which nothing can recover from.
func TestDeepVariablesAreRefused(t *testing.T) {
	if _, err := decodeVariables(cty.StringVal("a = " + strings.Repeat("[", 1<<20))); err == nil || !strings.Contains(err.Error(), "deep") {
		t.Errorf("got %v", err)
	}
}
