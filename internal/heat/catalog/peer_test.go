//go:build peer

package catalog

import (
	"bytes"
	"os/exec"
	"testing"
)

func TestTableIsCurrent(t *testing.T) {
	schemas, err := exec.Command("../../../tools/oracle/heat-oracle", "schema").Output()
	if err != nil {
		t.Fatal(err)
	}
	generate := exec.Command("go", "run", "./generate", "generate/amendments.json")
	generate.Stdin = bytes.NewReader(schemas)
	if got, err := generate.Output(); err != nil || string(got) != table {
		t.Fatalf("types.tsv is not what go generate makes (error: %v)", err)
	}
}
