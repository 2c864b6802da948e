package cli

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v3"
)

// A flag that several commands take is declared once, here, in a group. Reading
// a flag that a command does not have gives the zero value.

// flags joins groups of flags. Every command takes messageFlags, since people set them for all at once with TF_CLI_ARGS.
func flags(groups ...[]cli.Flag) []cli.Flag {
	return append(slices.Concat(groups...), messageFlags()...)
}

// heatOnly and terraformOnly name the flags that are refused for the other language. Help lists them apart.
func heatOnly() []string {
	return []string{
		"stack", "project", "t", "e", "P", "parameter-file", "existing", "reset",
		"ignore-heat", "signal-listen", "signal-url", "signal-timeout",
	}
}

func terraformOnly() []string {
	return []string{"var", "var-file", "state", "state-out", "backup", "backup-out", "config", "generate-config-out"}
}

// own groups the flags that belong to one command.
func own(list ...cli.Flag) []cli.Flag { return list }

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Local: true}
}

// onFlag is a switch that is on unless given as -name=false.
func onFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Local: true, Value: true}
}

// textFlag takes a value, which usage names in backquotes.
func textFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Local: true}
}

// listFlag may be repeated. Commas do not split its values.
func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, Local: true}
}

// countFlag takes a number that is at least 1. A value of 0 leaves the default to the code that reads it.
func countFlag(name string, value int, usage string) cli.Flag {
	return &cli.IntFlag{Name: name, Usage: usage, Local: true, Value: value, Validator: func(n int) error {
		if n < 1 || n > 1<<20 {
			return errors.New("it must be from 1 to 1048576")
		}
		return nil
	}}
}

// remoteVersionFlag waives a check that only the cloud and remote backends make. As in OpenTofu, the others pass it.
func remoteVersionFlag() []cli.Flag {
	return own(&cli.BoolFlag{Name: "ignore-remote-version", Hidden: true, Local: true})
}

func jsonFlag() []cli.Flag { return own(switchFlag("json", "Print JSON")) }

func inputFlag() []cli.Flag { return own(onFlag("input", "Never ask a question")) }

func stackFlag() []cli.Flag {
	return own(textFlag("stack", "Act on the Heat stack `NAME`, not on the Terraform directory"), projectFlag())
}

func projectFlag() cli.Flag {
	return textFlag("project", "Choose among stacks of one name by their project's `ID`")
}

func stateFlag() []cli.Flag {
	return own(textFlag("state", "Read the local backend's state from `PATH`"))
}

// stateOutFlags go with stateFlag on commands that write.
func stateOutFlags() []cli.Flag {
	return own(
		textFlag("state-out", "Write the local backend's state to `PATH`"),
		textFlag("backup", "Keep the previous state in `PATH`; - keeps none"),
	)
}

func lockFlags() []cli.Flag {
	return append(lockTimeoutFlag(), onFlag("lock", "Do not lock a Terraform state; unsafe if anyone else may run"))
}

func lockTimeoutFlag() []cli.Flag {
	return own(&cli.DurationFlag{Name: "lock-timeout", Usage: "Wait up to `DURATION` for the lock", Local: true})
}

// variableFlags declares -var and -var-file. Read them with assignments.
func variableFlags() []cli.Flag {
	return orderedFlags(
		[2]string{"var", "Set a Terraform variable, as `NAME=VALUE`"},
		[2]string{"var-file", "Read Terraform variables from `FILE`"},
	)
}

// assignment is one use of a flag whose order among others matters.
type assignment struct{ flag, text string }

// orderedFlags declares flags, by name and usage, that share one list of uses.
func orderedFlags(specs ...[2]string) (list []cli.Flag) {
	uses := new([]assignment)
	for _, spec := range specs {
		list = append(list, &cli.GenericFlag{Name: spec[0], Usage: spec[1], Local: true, Value: &orderedValue{spec[0], uses}})
	}
	return list
}

type orderedValue struct {
	flag string
	uses *[]assignment
}

func (v *orderedValue) Set(text string) error {
	*v.uses = append(*v.uses, assignment{v.flag, text})
	return nil
}

func (v *orderedValue) Get() any       { return *v.uses }
func (v *orderedValue) String() string { return "" }

// assignments returns the uses of name and of the flags declared with it, in order.
func (inv *invocation) assignments(name string) []assignment {
	uses, _ := inv.Value(name).([]assignment)
	return uses
}

// path returns a flag's value, with a leading ~ expanded.
func (inv *invocation) path(name string) string { return expandHome(inv.String(name)) }

// turnedOff reports whether a switch was given as -name=false.
func (inv *invocation) turnedOff(name string) bool {
	return inv.IsSet(name) && inv.Value(name) == false
}

// paths is path for a listFlag.
func (inv *invocation) paths(flag string) (paths []string) {
	for _, path := range inv.StringSlice(flag) {
		paths = append(paths, expandHome(path))
	}
	return paths
}

// hasFlag reports whether a command takes a flag.
func hasFlag(c *cli.Command, name string) bool {
	return slices.ContainsFunc(c.Flags, func(f cli.Flag) bool { return f.Names()[0] == name })
}
