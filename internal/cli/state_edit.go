package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	"github.com/urfave/cli/v3"

	"hearth/internal/addr"
	"hearth/internal/diag"
	"hearth/internal/state"
	"hearth/internal/state/backend"
	"hearth/internal/state/journal"
	"hearth/internal/state/tfstate"
	"hearth/internal/stateedit"
)

func dryRunFlag() cli.Flag { return switchFlag("dry-run", "Only say what would be done") }

func stateMoveCommand() *cli.Command {
	return &cli.Command{
		Name: "mv", Aliases: []string{"move"}, Usage: "Give a resource or a module another address", ArgsUsage: "SOURCE DESTINATION",
		Flags: fileFlags(dryRunFlag(),
			textFlag("state-out", "Move it into the state file `PATH`"),
			textFlag("backup-out", "Keep the previous contents of -state-out in `PATH`")),
		Action: action(runStateMove),
	}
}

func runStateMove(ctx context.Context, inv *invocation) hcl.Diagnostics {
	targets, diags := inv.addressArguments(2, 2)
	if diags.HasErrors() {
		return diags
	}
	source, diags := inv.lockState(ctx, likeState)
	if diags.HasErrors() {
		return diags
	}
	from := source.State()
	destination, to := source, from
	if out := inv.path("state-out"); out != "" && !sameFile(out, source.(*backend.Session).Location()) {
		b, diags := inv.openBackend(ctx, out, func(d *backend.Dir) { d.DatedBackup, d.Backup = true, inv.path("backup-out") })
		if !diags.HasErrors() {
			destination, diags = inv.held(b.Open(ctx, b.workspace, inv.lockRequest()))
		}
		if diags.HasErrors() {
			return diags
		}
		to = destination.State()
	}
	move, err := stateedit.PlanMove(from, to, targets[0], targets[1])
	verb := "Move"
	switch {
	case err != nil:
		return diag.FromError("Invalid move", err)
	case inv.Bool("dry-run"):
		verb = "Would move"
	case from == to:
		diags = finishEdit(source, append(move.Drop, move.Add...))
	default:
		if diags = finishEdit(destination, move.Add); !diags.HasErrors() {
			diags = finishEdit(source, move.Drop)
		}
	}
	if diags.HasErrors() {
		return diags
	}
	for _, step := range move.Steps {
		inv.printf("%s %q to %q\n", verb, step[0], step[1])
	}
	if !inv.Bool("dry-run") {
		inv.printf("Successfully moved %d object(s).\n", len(move.Steps))
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func stateRemoveCommand() *cli.Command {
	return &cli.Command{
		Name: "rm", Aliases: []string{"remove"}, Usage: "Forget resources, and leave their objects as they are", ArgsUsage: "ADDRESS...",
		Flags: fileFlags(dryRunFlag()), Action: action(runStateRemove),
	}
}

func runStateRemove(ctx context.Context, inv *invocation) hcl.Diagnostics {
	targets, diags := inv.addressArguments(1, -1)
	if diags.HasErrors() {
		return diags
	}
	session, diags := inv.lockState(ctx, likeState)
	if diags.HasErrors() {
		return diags
	}
	removed, records := stateedit.Remove(session.State(), targets)
	verb, summary := "Removed", "Successfully removed %d resource instance(s).\n"
	switch {
	case inv.Bool("dry-run"):
		verb, summary = "Would remove", "Would have removed %d resource instance(s).\n"
	case len(removed) == 0:
		return diag.Error(nil, "Invalid target address", "No matching objects found. To see what the state has, run: hearth state list")
	default:
		if diags := finishEdit(session, records); diags.HasErrors() {
			return diags
		}
	}
	for _, a := range removed {
		inv.printf("%s %s\n", verb, a)
	}
	inv.printf(summary, len(removed))
	return nil
}

func statePushCommand() *cli.Command {
	return &cli.Command{
		Name: "push", Usage: "Replace the state with a file, or with the standard input if that is -", ArgsUsage: "FILE",
		Flags:  editFlags(switchFlag("force", "Push even an older or an unrelated state")),
		Action: action(runStatePush),
	}
}

// readInput reads a file, or the standard input for "-".
func (inv *invocation) readInput(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(inv.stdin)
	}
	return os.ReadFile(expandHome(name))
}

// readStateFile refuses an empty file, which is what a failed `state pull > FILE` leaves.
func (inv *invocation) readStateFile(name string) (*state.State, hcl.Diagnostics) {
	data, err := inv.readInput(name)
	var s *state.State
	if err == nil && len(data) == 0 {
		err = errors.New("it is empty")
	} else if err == nil {
		s, err = tfstate.Decode(data)
	}
	return s, diag.FromError("Cannot read the state in "+name, err)
}

func runStatePush(ctx context.Context, inv *invocation) hcl.Diagnostics {
	args, diags := inv.arguments(1, 1)
	if diags.HasErrors() {
		return diags
	}
	pushed, diags := inv.readStateFile(args[0])
	if diags.HasErrors() {
		return diags
	}
	session, diags := inv.lockState(ctx, likeState)
	if diags.HasErrors() {
		return diags
	}
	stored := session.State()
	if err := stateedit.CheckPush(stored, pushed); err != nil && !inv.Bool("force") {
		return diag.Error(nil, "Failed to write state", "%s. Give -force to push it all the same.", err)
	}
	changes := journal.Diff(stored, pushed)
	directory, ok := session.(*backend.Session)
	switch {
	case !ok: // a stack's lineage is its ID, and its serials are its revisions
		return finishEdit(session, changes)
	case pushed.Lineage == stored.Lineage && len(changes) == 0 && pushed.Serial <= stored.Serial:
		return nil
	case pushed.Lineage == stored.Lineage: // no saved plan may match the new contents
		pushed.Serial = max(pushed.Serial, stored.Serial+1)
	}
	return diag.FromError("Failed to write state", directory.Overwrite(pushed))
}

func stateReplaceProviderCommand() *cli.Command {
	return &cli.Command{
		Name: "replace-provider", Usage: "Hand every resource of one provider to another", ArgsUsage: "FROM TO",
		Flags: fileFlags(switchFlag("auto-approve", "Do not ask")), Action: action(runStateReplaceProvider),
	}
}

// parseSource gives a source with no host the host of the directory.
func parseSource(text, host string) (addr.Source, hcl.Diagnostics) {
	source, err := tfaddr.ParseProviderSource(text)
	if err != nil {
		return "", diag.Error(nil, "Invalid provider source", "%q: %s", text, err)
	}
	if strings.Count(text, "/") == 2 {
		host = source.Hostname.ForDisplay()
	}
	if !source.HasKnownNamespace() {
		source.Namespace = "hashicorp"
	}
	return addr.Source(host + "/" + source.Namespace + "/" + source.Type), nil
}

func runStateReplaceProvider(ctx context.Context, inv *invocation) hcl.Diagnostics {
	args, diags := inv.arguments(2, 2)
	if diags = append(diags, inv.refuse("makes no sense here: Heat's types have no other provider", "stack")...); diags.HasErrors() {
		return diags
	}
	root, diags := inv.root(ctx)
	if diags.HasErrors() {
		return diags
	}
	from, diags := parseSource(args[0], root.Plugins.Host())
	to, more := parseSource(args[1], root.Plugins.Host())
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	session, diags := inv.lockState(ctx, likeState)
	if diags.HasErrors() {
		return diags
	}
	resources, records := stateedit.ReplaceProvider(session.State(), from, to)
	if len(resources) == 0 {
		inv.printf("No matching resources found.\n")
		return nil
	}
	inv.printf("Hearth will perform the following actions:\n\n  ~ Updating provider:\n    - %s\n    + %s\n\nChanging %d resources:\n\n", from, to, len(resources))
	for _, a := range resources {
		inv.printf("  %s\n", a)
	}
	if diags = inv.approved(ctx, "auto-approve", "\nDo you want to make these changes?", "Only the state changes."); !diags.HasErrors() {
		diags = finishEdit(session, records)
	}
	if !diags.HasErrors() {
		inv.printf("\nSuccessfully replaced provider for %d resources.\n", len(resources))
	}
	return diags
}
