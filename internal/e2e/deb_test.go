package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// system is an empty root, in which the real dpkg runs the package's scripts.
type system struct {
	t    *testing.T
	root string
}

func newSystem(t *testing.T) *system {
	s := &system{t, t.TempDir()}
	output(t, s.root, "mkdir", "-p", "var/lib/dpkg", "etc")
	return s
}

func (s *system) dpkg(args ...string) {
	line := program{"dpkg", "--root", s.root, "--log", s.root + "/dpkg.log", "--force-script-chrootless", "--force-depends", "--force-unsafe-io", "--force-bad-path"}
	if os.Geteuid() != 0 {
		line = append(program{"fakeroot"}, line...)
	}
	output(s.t, s.root, append(line, args...)...)
}

func (s *system) has(path string) bool {
	_, err := os.Lstat(filepath.Join(s.root, path))
	return err == nil
}

// successor returns the same package under a later version.
func successor(t *testing.T, deb string) string {
	dir := t.TempDir()
	output(t, dir, "dpkg-deb", "--raw-extract", deb, "root")
	output(t, dir, "sed", "-i", "s/^Version: .*/&+next/", "root/DEBIAN/control")
	output(t, dir, "dpkg-deb", "-Znone", "--root-owner-group", "--build", "root", "next.deb")
	return filepath.Join(dir, "next.deb")
}

func TestDistDebKeepsConfigurationAndData(t *testing.T) {
	t.Parallel()
	const config, enabled = "etc/taglift/gateway.yaml", "etc/systemd/system/multi-user.target.wants/taglift.service"
	deb, s := released(t, "taglift_*_amd64.deb"), newSystem(t)
	s.dpkg("--install", deb)
	contains(t, output(t, s.root, "cat", "etc/passwd", "etc/group"), "\ntaglift:x:", ":taglift\n")
	if !s.has(enabled) {
		t.Error("the service is not enabled")
	}
	contains(t, output(t, s.root, "cat", config), `dir: "/var/lib/taglift"`, `listen: ":8443"`)
	if owners := strings.Fields(output(t, s.root, "stat", "-c", "%u", config, "etc/taglift", "var/lib/taglift")); slices.Min(owners) == "0" {
		t.Errorf("the configuration, its folder and the store's belong to %v", owners)
	}
	check(t, os.WriteFile(filepath.Join(s.root, config), []byte("# edited\n"), 0o600))

	mainJob(t, program{s.root + "/usr/bin/gateway"}, "store: {dir: "+s.root+"/var/lib/taglift}\n", func() {
		next := successor(t, deb)
		s.dpkg("--install", next)
		if s.dpkg("--remove", "taglift"); s.has("usr/bin/gateway") {
			t.Error("the program was not removed")
		}
		s.dpkg("--install", next)
	})
	if got := output(t, s.root, "cat", config); got != "# edited\n" || !s.has(enabled) {
		t.Errorf("the configuration is now %q; enabled: %v", got, s.has(enabled))
	}

	s.dpkg("--purge", "taglift")
	for _, path := range []string{"etc/taglift", "etc/default/taglift", "var/lib/taglift", enabled} {
		if s.has(path) {
			t.Errorf("the purge left %s", path)
		}
	}
}

func TestDistDebContents(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	output(t, root, "dpkg-deb", "-x", released(t, "taglift_*_amd64.deb"), ".")

	t.Run("unit", func(t *testing.T) {
		unit := root + "/usr/lib/systemd/system/taglift.service"
		if out := output(t, root, "systemd-analyze", "verify", "--recursive-errors=no", "--man=no", "--root="+root, unit); out != "" {
			t.Error(out)
		}
		report := output(t, root, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
		t.Log(report[strings.LastIndex(report, "Overall"):])
	})
	t.Run("manual page", func(t *testing.T) {
		page := output(t, root, "sh", "-c", "zcat usr/share/man/man1/gateway.1.gz | groff -man -ww -Tascii -P-cbou")
		contains(t, page, "gateway tags import <file>", "--config=FILE", "EXIT STATUS")
		if strings.Contains(page, "warning:") {
			t.Error(page)
		}
	})
	for shell, complete := range map[string]func(line string) string{
		"bash": func(line string) string {
			return output(t, root, "bash", "-c", `. usr/share/bash-completion/completions/gateway
				read -ra COMP_WORDS <<<"$0"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gateway; echo "${COMPREPLY[@]}"`, line)
		},
		"fish": func(line string) string {
			return output(t, root, "env", "HOME="+root, "fish", "--no-config", "-c",
				"source usr/share/fish/vendor_completions.d/gateway.fish; complete -C $argv[1]", line)
		},
		// Zsh completes only at a terminal, so this types into one, and has it print the line.
		"zsh": func(line string) string {
			return output(t, root, "timeout", "90", "zsh", "-fc", `zmodload zsh/zpty; zpty z zsh -fi
				zpty -w z 'fpath=($PWD/usr/share/zsh/vendor-completions $fpath); autoload compinit; compinit -uD; gateway() { echo "<$*"">" }'
				zpty -w z "$0"$'\t'; zpty -r z got '*<'${${=0}[2]}'*>*'; echo $got`, line)
		},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			for line, want := range map[string]string{
				"gateway dead-l": "dead-letters", "gateway dead-letters ret": "retry", "gateway run --conf": "--config", "gateway run --log-format js": "json",
			} {
				contains(t, complete(line), want)
			}
		})
	}
}
