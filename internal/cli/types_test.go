package cli

import (
	"os"
	"strings"
	"testing"
)

func TestTypesPageIsCurrent(t *testing.T) {
	var want strings.Builder
	writeTypesPage(&want, allTypes())
	if got, err := os.ReadFile("../../docs/types.md"); err != nil || string(got) != want.String() {
		t.Fatalf("docs/types.md is out of date; run go generate ./internal/cli (error: %v)", err)
	}
}
