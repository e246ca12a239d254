package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/taglift/taglift/fleet"
)

// folders says which files the API may reach.
type folders struct {
	main  string // gateway.yaml
	store string
}

// locate resolves a name as the configuration does.
func (f folders) locate(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(f.main), name)
}

// realPath follows every link in a path, whose end need not exist. It returns ""
// if that cannot be done, as for a link that leads nowhere.
func realPath(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return ""
	}
	if parent := realPath(filepath.Dir(path)); parent != "" {
		return filepath.Join(parent, filepath.Base(path))
	}
	return ""
}

// below returns the steps from a folder down to a real path, or nil if it is elsewhere.
func below(folder, path string) []string {
	rel, err := filepath.Rel(realPath(folder), path)
	if err != nil || path == "" || !filepath.IsLocal(rel) {
		return nil
	}
	return strings.Split(filepath.ToSlash(rel), "/")
}

// confine returns the real path of a name, unless that is outside the gateway's
// folders, hidden, or among its users, keys and messages.
func (f folders) confine(name string) (string, error) {
	path := realPath(f.locate(name))
	inConfig, inStore := below(filepath.Dir(f.main), path), below(f.store, path)
	steps := inConfig
	if inStore != nil && (inConfig == nil || len(inStore) < len(inConfig)) {
		steps = inStore
	}
	// The system follows a link before it goes up from it, and Clean does not.
	climbs := filepath.IsAbs(name) && slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..")
	switch {
	case steps == nil || climbs || strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("%q is outside the gateway's folders; upload the file, or name it in %s by hand", name, filepath.Base(f.main))
	case slices.ContainsFunc(steps, func(step string) bool { return step != "." && strings.HasPrefix(step, ".") }):
		return "", fmt.Errorf("%q is a hidden file, which cannot be used from here", name)
	case path == realPath(f.main), path == realPath(f.locate(fleet.MembershipFile)),
		inConfig != nil && strings.HasPrefix(strings.ToLower(inConfig[0]), fleet.MembershipFile),
		inStore != nil && slices.Contains([]string{"web", "sources", "log", "cursors.db", "control.sock"}, strings.ToLower(inStore[0])):
		return "", fmt.Errorf("%q is one of the gateway's own files, which cannot be used from here", name)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "", fmt.Errorf("%q is not a regular file", name)
	}
	return path, nil
}

func hasExtension(path, among string) bool {
	return slices.Contains(strings.Fields(among), strings.ToLower(filepath.Ext(path)))
}
