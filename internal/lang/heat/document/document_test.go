package document_test

import (
	"testing"

	"hearth/internal/lang/heat/document"
)

// TestExtents checks that each form of node is found in its source to the byte, since secrets are blanked by it.
func TestExtents(t *testing.T) {
	for _, written := range []string{
		"plain", "é 日本", "two\n    lines", "'it''s'", `"a \" b"`, "|\n    one\n\n    two", ">- # note\n    folded", "&a !!str 12",
		"[a, [b], {c: 'd]'}]", "{}", "0x1F",
	} {
		text := "\ufeff# ü\r\nä: {ö: 1}\r\nkéy: " + written + "\nnext: 1\n"
		f := document.ParseTemplate("t.yaml", []byte(text))
		if f.Diags.HasErrors() {
			t.Fatalf("%q: %v", written, f.Diags)
		}
		n := f.Root.Get("kéy")
		if start, end := n.Extent(); string(f.Text[start:end]) != written {
			t.Errorf("%q is found as %q", written, f.Text[start:end])
		}
		if at := n.Range(); at.Start.Line != 3 || at.Start.Column != 6 || at.End.Line != 3 {
			t.Errorf("%q is placed at %v", written, at)
		}
	}
}

func TestJSONPlaces(t *testing.T) {
	f := document.ParseTemplate("t.json", []byte("{\n\t\"é\": [1.0, {\"b\": \"x\"}]}"))
	n := f.Root.Get("é").Items()[1].Get("b")
	if got := n.Range().String(); got != "t.json:2,19-22" || f.Root.Value().JSON() != `{"\u00e9": [1.0, {"b": "x"}]}` {
		t.Errorf("got %s in %s", got, f.Root.Value().JSON())
	}
}
