// Package mixed_test runs deployments that are written in both languages.
package mixed_test

import (
	"testing"

	"hearth/internal/scripttest"
	"hearth/internal/testprovider"
)

func TestScripts(t *testing.T) {
	scripttest.Run(t, "testdata/plain/*.txtar", scripttest.Options{Setup: testprovider.Setup(t)})
}
