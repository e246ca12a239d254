package folder

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/pipeline"
)

// standIn takes the place of what only a box knows. It can be a name, a host or a number.
const standIn = "1"

var placed = regexp.MustCompile(`^(.*?)(?::(\d+))?: (.*)$`)

// check is one site's files in a scratch folder, laid out as on its box.
type check struct {
	*Site
	dir    string
	report *config.Report
	// keys has the key on each line of the configuration there.
	keys []string
	// unknown has the keys whose values only the box has, and absent its own files.
	unknown map[string]bool
	absent  []string
}

// Check loads a site's files as its gateway will, and reports what is wrong at its
// place in the fleet's folder. What depends on the box is left for the box to judge.
func (s *Site) Check(ctx context.Context, connectors pipeline.Connectors, report *config.Report) error {
	dir, err := os.MkdirTemp("", "taglift-site-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // It holds no secret.
	c := &check{Site: s, dir: dir, report: report, unknown: map[string]bool{}}
	if err := c.write(); err != nil {
		return err
	}
	loader := pipeline.Loader{Path: filepath.Join(dir, release.Main), Connectors: connectors, Log: slog.New(slog.DiscardHandler), Probe: true}
	plan, err := loader.Load()
	if err != nil {
		c.pass(strings.Split(err.Error(), "\n"))
		return nil
	}
	c.pass(plan.Warnings)
	faults, err := plan.Validate(ctx)
	for _, f := range faults {
		if !f.Warning {
			c.pass([]string{fmt.Sprintf("%s:%d: %q: %s", plan.Mapping.Table(), f.Line, f.Tag, f.Message)})
		}
	}
	return err
}

func (c *check) write() error {
	tree := c.tree
	if _, isMap := tree["store"].(map[string]any); isMap || tree["store"] == nil {
		tree = overlay(tree, map[string]any{"store": map[string]any{"dir": ".store"}})
	}
	var text string
	text, c.keys = unfold(tree, c.offBox)
	for name, file := range c.Files {
		if name == release.Main {
			file.Data = []byte(text)
		}
		at := filepath.Join(c.dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(at), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(at, file.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// offBox returns a value as it can be checked away from the box, so that nothing of
// this machine's environment is read.
func (c *check) offBox(at []string, text string) string {
	for _, ref := range secret.References(text) {
		name, isFile := strings.CutPrefix(ref, "file:")
		if _, shipped := c.Files[path.Clean(name)]; !isFile || !shipped {
			text, c.unknown[strings.Join(at, ".")] = strings.Replace(text, "${"+ref+"}", standIn, 1), true
		}
	}
	isLogin := slices.Contains([]string{"ca", "cert", "key", "user_cert", "user_key", "credentials"}, at[len(at)-1])
	if _, shipped := c.Files[path.Clean(text)]; isLogin && !shipped && text != "" {
		if filepath.IsAbs(text) {
			c.absent = append(c.absent, text)
		} else {
			c.absent = append(c.absent, filepath.Join(c.dir, text))
		}
	}
	return text
}

// pass moves the loader's "FILE:LINE: cause" to the files that the user wrote.
func (c *check) pass(problems []string) {
	for _, problem := range problems {
		m := placed.FindStringSubmatch(problem)
		if m == nil {
			m = []string{"", "", "", problem}
		}
		line, _ := strconv.Atoi(m[2])
		name, _ := filepath.Rel(c.dir, m[1])
		cause, isWarning := strings.CutPrefix(m[3], "warning: ")
		file, shipped := c.Files[filepath.ToSlash(name)]
		switch {
		case slices.ContainsFunc(c.absent, func(path string) bool { return strings.Contains(cause, "open "+path+": ") }):
			continue
		case name == release.Main:
			key := c.keys[min(line, len(c.keys)-1)]
			if c.dependsOnBox(key) && !strings.Contains(cause, "unknown key") {
				continue
			}
			at := c.layerOf(key)
			file.Path = at.path
			line, _ = at.Line(key)
		case !shipped:
			file.Path, line, cause = c.own.path, 0, problem
		}
		if cause = strings.ReplaceAll(cause, c.dir+string(filepath.Separator), ""); isWarning {
			c.report.Warnf(file.Path, line, "%s", cause)
		} else {
			c.report.Errorf(file.Path, line, "%s", cause)
		}
	}
}

// dependsOnBox holds for a value with a stand-in, and for a list that has one.
func (c *check) dependsOnBox(key string) bool {
	for unknown := range c.unknown {
		if item, inList := strings.CutPrefix(unknown, key+"."); unknown == key || inList && strings.Trim(item, "0123456789") == "" {
			return true
		}
	}
	return false
}
