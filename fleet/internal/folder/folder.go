// Package folder reads a fleet's files, and makes each site's from them.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/internal/textfile"
)

// The parts of a fleet's folder.
const (
	SettingsFile = "fleet.yaml"
	SharedDir    = "shared"
	SitesDir     = "sites"
)

// Folder is a fleet's files.
type Folder struct {
	Dir string
	// Sites has the path of each site's file, by its ID.
	Sites map[string]string

	read map[string][]byte // by path, so that the sites share one copy of a shared file
}

// Open finds the sites of the fleet in a folder.
func Open(dir string) (*Folder, error) {
	if _, err := os.Stat(filepath.Join(dir, SettingsFile)); err != nil {
		return nil, fmt.Errorf("%w; name the fleet's folder with --dir, or make one with `gateway fleet init`", err)
	}
	entries, err := os.ReadDir(filepath.Join(dir, SitesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &Folder{dir, map[string]string{}, map[string][]byte{}}
	var report config.Report
	for _, e := range entries {
		path, ext := filepath.Join(dir, SitesDir, e.Name()), filepath.Ext(e.Name())
		switch id := strings.TrimSuffix(e.Name(), ext); {
		case isIgnored(e.Name()) || e.IsDir() || ext == ".md":
		case !strings.EqualFold(ext, ".yaml") && !strings.EqualFold(ext, ".yml"):
			report.Errorf(path, 0, "this is no site's file, ID.yaml; a site's other files go in the folder %s/ID", SitesDir)
		case !hub.IsSite(id):
			report.Errorf(path, 0, `the file's name is the site's ID, which must be 1 to 64 ASCII letters, digits, ".", "-" and "_"`)
		case f.Sites[id] != "":
			report.Errorf(path, 0, "the site %s already has the file %s", id, f.Sites[id])
		default:
			f.Sites[id] = path
		}
	}
	for _, e := range entries {
		if e.IsDir() && !isIgnored(e.Name()) && f.Sites[e.Name()] == "" {
			report.Errorf(filepath.Join(dir, SitesDir, e.Name()), 0, "these files belong to no site%s", suggest.Hint(e.Name(), f.IDs()))
		}
	}
	return f, report.Err()
}

// IDs returns those of the sites, in order.
func (f *Folder) IDs() []string { return slices.Sorted(maps.Keys(f.Sites)) }

// Known returns an error unless the folder has a site.
func (f *Folder) Known(id string) error {
	if f.Sites[id] == "" {
		return fmt.Errorf("there is no site %q%s", id, suggest.Hint(id, f.IDs()))
	}
	return nil
}

// isIgnored holds for hidden files, and what editors leave behind.
func isIgnored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || slices.Contains([]string{".bak", ".orig"}, strings.ToLower(filepath.Ext(name)))
}

// yamlName also matches a copy such as "gateway.yaml.old".
var yamlName = regexp.MustCompile(`(?i)\.ya?ml\b`)

// File is one that goes to a site.
type File struct {
	// Path is where it is in the fleet's folder.
	Path string
	Data []byte
}

// readTree adds the files below a folder, which may be missing. Text becomes UTF-8
// with "\n", so that a checkout on another system makes the same release.
func (f *Folder) readTree(dir string, into map[string]File, report *config.Report) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // Errors go to the report.
		file := File{Path: filepath.Join(dir, filepath.FromSlash(name))}
		switch {
		case name == "." && (err == nil || errors.Is(err, fs.ErrNotExist)):
			return nil
		case err != nil:
		case entry.IsDir() && isIgnored(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || isIgnored(entry.Name()):
			return nil
		case name != release.Main && name != release.Membership && yamlName.MatchString(entry.Name()):
			err = errors.New("no gateway would read this file, and it is not searched for secrets; move it out of the folder")
		default:
			if err = release.CheckNames([]string{name}); err == nil && f.read[file.Path] == nil {
				f.read[file.Path], err = readFile(file.Path)
			}
			file.Data = f.read[file.Path]
		}
		if err != nil {
			report.Errorf(file.Path, 0, "%v", err)
		} else {
			into[name] = file
		}
		return nil
	})
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > release.MaxSize) {
		return nil, fmt.Errorf("this is not a regular file of at most %d MiB", release.MaxSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, err := textfile.Decode(data, release.MaxSize); err == nil && !isDER(data) {
		return []byte(text), nil
	}
	return data, nil
}
