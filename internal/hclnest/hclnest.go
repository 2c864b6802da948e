// Package hclnest refuses HCL and JSON that is nested too deeply to parse.
//
// HCL's parsers recurse without a limit, and take a hundred bytes for each
// bracket before they begin. Ask here first: a refusal reads little more than
// the text up to the bracket at fault.
package hclnest

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"hearth/internal/diag"
)

// Limit is how many brackets may be open at once.
const Limit = 2000

// Check is for a file or an expression.
func Check(name string, source []byte) hcl.Diagnostics {
	return check(name, source, hclsyntax.LexConfig)
}

// ParseConfig is hclsyntax.ParseConfig after Check. The file is nil if that refuses it.
func ParseConfig(name string, source []byte) (*hcl.File, hcl.Diagnostics) {
	if diags := Check(name, source); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseConfig(source, name, hcl.InitialPos)
}

// CheckTemplate is for a template, in which only the interpolations and directives count.
func CheckTemplate(name string, source []byte) hcl.Diagnostics {
	return check(name, source, hclsyntax.LexTemplate)
}

func check(name string, source []byte, lex func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)) hcl.Diagnostics {
	// The brackets may be in strings or comments, which only the lexer can tell.
	for end := suspectPrefix(source); end > 0; end *= 2 {
		tokens, _ := lex(source[:min(end, len(source))], name, hcl.InitialPos) // the parser reports other faults
		if at := tooDeep(tokens); at != nil {
			return diag.Error(at, "Nesting too deep", "More than %d brackets are open here.", Limit)
		}
		if end >= len(source) {
			break
		}
	}
	return nil
}

// suspectPrefix is the length of the shortest prefix that seems to pass the limit, or 0 if none does.
func suspectPrefix(source []byte) int {
	depth := 0
	for i, c := range source {
		switch c {
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case '(', '[', '{':
			if depth++; depth > Limit {
				return i + 1
			}
		}
	}
	return 0
}

func tooDeep(tokens hclsyntax.Tokens) *hcl.Range {
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			if depth++; depth > Limit {
				return &token.Range
			}
		}
	}
	return nil
}
