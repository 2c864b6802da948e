package funcs

import (
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
	"golang.org/x/crypto/bcrypt"
)

// impureFunctions give a new result on every call.
func impureFunctions() table {
	return table{
		"timestamp": onStrings(func([]string) (string, error) { return time.Now().UTC().Format(time.RFC3339), nil }),
		"uuid":      onStrings(func([]string) (string, error) { return uuid.NewString(), nil }),
		"bcrypt": function.New(&function.Spec{
			Params:       stringParams("str"),
			VarParam:     new(param("cost", cty.Number)),
			Type:         function.StaticReturnType(cty.String),
			RefineResult: notNull,
			Impl:         hashPassword,
		}),
	}
}

func hashPassword(args []cty.Value, _ cty.Type) (cty.Value, error) {
	cost := bcrypt.DefaultCost
	if len(args) > 2 {
		return cty.NilVal, errors.New("bcrypt() takes no more than two arguments")
	}
	if len(args) == 2 {
		if err := gocty.FromCtyValue(args[1], &cost); err != nil {
			return cty.NilVal, function.NewArgError(1, err)
		}
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(args[0].AsString()), cost)
	return cty.StringVal(string(hash)), err
}

func planTimestamp(at time.Time) function.Function {
	return returning(cty.String, nil, func([]cty.Value) (cty.Value, error) {
		if at.IsZero() {
			return cty.UnknownVal(cty.String), nil
		}
		return cty.StringVal(at.UTC().Format(time.RFC3339)), nil
	})
}
