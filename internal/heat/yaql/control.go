package yaql

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hearth/internal/heat/value"
)

func addControl(l library) {
	l.define("#and(left right:fn)", func(c *call) any {
		if !c.flag(0) {
			return c.args[0]
		}
		return c.fn(1).call()
	})
	l.define("#or(left right:fn)", func(c *call) any {
		if c.flag(0) {
			return c.args[0]
		}
		return c.fn(1).call()
	})
	l.define("#not(arg)", func(c *call) any { return !c.flag(0) })
	l.define("bool(value)", func(c *call) any { return c.flag(0) })
	l.define("#=(left right)", func(c *call) any { return c.equal(c.args[0], c.args[1]) })
	l.define("#!=(left right)", func(c *call) any { return !c.equal(c.args[0], c.args[1]) })
	for symbol, orders := range map[string][]int{"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}} {
		l.define("#"+symbol+"(left right)", func(c *call) any { return slices.Contains(orders, c.compare(c.args[0], c.args[1])) })
	}
	for name, typ := range map[string]string{
		"isBoolean": "bool", "isInteger": "int", "isNumber": "num", "isString": "str", "isList": "list", "isDict": "dict",
		"isSet": "set", "isIterable": "seq", "isRegex": "regex", "isDatetime": "datetime", "isTimespan": "timespan",
	} {
		l.define(name+"(value)", func(c *call) any { return typeAccepts(typ, c.args[0]) })
	}
	addBranching(l)
	addScopes(l)
}

// unordered is how values compare when neither comes first, yet they differ: NaN, or two sets.
const unordered = 2

func (e *evaluator) compare(a, b any) int {
	e.spend(1)
	switch {
	case a == nil || b == nil: // null comes before all else
		return toInt(a != nil).Cmp(toInt(b != nil))
	case typeAccepts("num", a) && typeAccepts("num", b):
		x, _ := scalarValue(a)
		y, _ := scalarValue(b)
		if order, ok := value.CompareNumbers(x, y); ok {
			return order
		}
		return unordered
	case typeName(a) == typeName(b):
		switch a := a.(type) {
		case string:
			e.spendBytes(len(a))
			return strings.Compare(a, b.(string))
		case time.Time:
			return a.Compare(b.(time.Time))
		case time.Duration:
			return cmp.Compare(a, b.(time.Duration))
		case *set:
			return e.compareSets(a, b.(*set))
		}
	}
	return fail("%s cannot be compared with %s", typeName(a), typeName(b)).(int)
}

func addBranching(l library) {
	passes := func(arg any) bool { return arg.(*lambda).test() }
	l.define("switch(*:rule)", func(c *call) any {
		for _, arg := range c.rest {
			if r := arg.(rule); r.key.test() {
				return r.value.call()
			}
		}
		return nil
	})
	l.define("selectCase(*:fn)", func(c *call) any {
		if i := slices.IndexFunc(c.rest, passes); i >= 0 {
			return integer(i)
		}
		return integer(len(c.rest))
	})
	l.define("selectAllCases(*:fn)", func(c *call) any {
		return sequence(func(yield func(any) bool) {
			for i, arg := range c.rest {
				if passes(arg) && !yield(integer(i)) {
					return
				}
			}
		})
	})
	l.define("examine(*:fn)", func(c *call) any {
		return c.mapped(slices.Values(c.rest), func(arg any) any { return passes(arg) })
	})
	l.define(".switchCase(case:int *:fn)", func(c *call) any {
		i := c.int(0, 0)
		if len(c.rest) == 0 {
			return nil
		} else if i < 0 || i >= len(c.rest) {
			i = len(c.rest) - 1
		}
		return c.rest[i].(*lambda).call()
	})
	l.define("coalesce(*:fn)", func(c *call) any {
		for _, arg := range c.rest {
			if v := arg.(*lambda).call(); v != nil {
				return v
			}
		}
		return nil
	})
	l.define(".assert(obj condition:fn message:str=)", func(c *call) any {
		if !c.fn(1).test(c.args[0]) {
			fail("%s", c.arg(2, "an assertion failed"))
		}
		return c.args[0]
	})
}

func addScopes(l library) {
	l.define("#->(left:context right:fn)", func(c *call) any { return c.fn(1).in(c.args[0].(*scope)) })
	l.define("with(*)", func(c *call) any { return c.scope.child(c.rest...) })
	l.define("let(* **)", func(c *call) any {
		s := c.scope.child(c.rest...)
		s.variables = append(s.variables, c.named...)
		return s
	})
	l.define(".unpack(sequence:seq *:str)", func(c *call) any {
		items := c.list(0)
		if len(c.rest) == 0 {
			return c.scope.child(items...)
		} else if len(items) != len(c.rest) {
			fail("%d items cannot be unpacked into %d names", len(items), len(c.rest))
		}
		s := c.scope.child()
		for i, name := range c.rest {
			s.set(name.(string), items[i])
		}
		return s
	})
	l.define("def(name:str func:fn)", func(c *call) any {
		s := &scope{parent: c.scope, name: c.str(0)}
		s.function = &lambda{c.evaluator, c.fn(1).body, s}
		return s
	})
	l.define("call(name:str args:list kwargs:dict receiver=)", func(c *call) any {
		args := c.list(1)
		if c.has(3) {
			args = slices.Insert(args, 0, c.args[3])
		}
		nodes := constants(args)
		for key, v := range c.entries(c.dict(2)) {
			nodes = append(nodes, &node{kind: ruleNode, args: []*node{{kind: keywordNode, name: c.text(key), constant: key}, {constant: v}}})
		}
		if c.str(0) == "" {
			fail("call needs the name of a function")
		}
		return c.invoke(c.str(0), c.has(3), nodes, c.scope)
	})
}
