package builtin

import (
	"context"
	cryptorand "crypto/rand"
	"math/rand/v2"
	"slices"

	"hearth/internal/heat/schema"
	"hearth/internal/heat/value"
	"hearth/internal/provider/native"
)

func randomString() *native.Type {
	return &native.Type{
		Inert: true,
		Compute: func(c *native.Change) (value.Value, error) {
			if c.Prior != nil {
				return c.Prior.Attributes.Map(value.Value.Sensitive), nil
			}
			return only("value", value.UnknownOf(value.KindString).Sensitive()), nil
		},
		Create: func(ctx context.Context, r *native.Resource) error {
			text, err := generate(r.Properties)
			if err != nil {
				return err
			}
			r.Attributes = only("value", value.String(text).Sensitive())
			return useName(ctx, r)
		},
		Ref: func(r *native.Resource) value.Value { return r.Attributes.Get("value") },
	}
}

func characterClass(name string) string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	return map[string]string{
		"lettersdigits": lower + upper + digits, "letters": lower + upper, "lowercase": lower, "uppercase": upper,
		"digits": digits, "hexdigits": digits + "ABCDEF", "octdigits": digits[:8],
	}[name]
}

// generate draws each set's minimum from that set, and the rest from all of them.
func generate(properties value.Value) (string, error) {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // it never fails
	random := rand.New(rand.NewChaCha8(seed))

	var drawn []rune
	var all string
	draw := func(characters string, n int64) bool {
		all += characters
		set := slices.Compact(slices.Sorted(slices.Values([]rune(characters))))
		for ; n > 0 && len(set) > 0; n-- {
			drawn = append(drawn, set[random.IntN(len(set))])
		}
		return n <= 0
	}
	for i, s := range properties.Get("character_sequences").Items() {
		if !draw(s.Get("sequence").AsString(), s.Get("min").AsInt()) {
			return "", schema.Invalid(schema.Path{"character_sequences", i, "sequence"}, "The sequence has no characters to choose from.")
		}
	}
	for _, c := range properties.Get("character_classes").Items() {
		draw(characterClass(c.Get("class").AsString()), c.Get("min").AsInt())
	}
	if !draw(all, properties.Get("length").AsInt()-int64(len(drawn))) {
		return "", schema.Invalid(schema.Path{"character_classes"}, "There are no characters to choose from.")
	}
	random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	return string(drawn), nil
}
