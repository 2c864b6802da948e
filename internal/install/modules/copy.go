package modules

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hearth/internal/lang/terraform/config"
)

// CopyInto fills dir, which must hold no configuration, with the module that source names.
func (in *Installer) CopyInto(ctx context.Context, source, dir string) error {
	scratch, err := os.MkdirTemp("", "hearth-module")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	module := source
	if !config.IsLocal(source) {
		if module, _, err = in.fetch(ctx, source, "", filepath.Join(scratch, "package")); err != nil {
			return err
		}
	}
	from, errFrom := filepath.Abs(module)
	to, errTo := filepath.Abs(dir)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	if inside, err := filepath.Rel(from, to); err == nil && filepath.IsLocal(inside) {
		return errors.New("a module cannot be copied into itself")
	}
	return os.CopyFS(dir, withoutWorkings{os.DirFS(module).(fs.ReadLinkFS)})
}

// withoutWorkings hides the directories that belong to git and to an earlier init.
type withoutWorkings struct{ fs.ReadLinkFS }

func (w withoutWorkings) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || e.Name() == ".terraform" }), err
}
