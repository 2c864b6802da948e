//go:build cloud && soak

package cloud_test

import "testing"

func TestSlowStacks(t *testing.T) { runScripts(t, "testdata/soak/*.txtar") }
