// Package manual writes the manual page and the shells' completions from the model
// of the command line, so that they cannot fall behind it.
package manual

import (
	"embed"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/alecthomas/kong"
)

//go:embed *.tmpl
var templates embed.FS

// command is the program, or one of its commands at any depth.
type command struct {
	// Path is the words that lead to it, starting with the program's name.
	Path       string
	Name, Help string
	Usage      string
	Commands   []*command
	Arguments  []*kong.Positional
	// Own are the flags that it defines, and Flags also has those that it inherits.
	Own, Flags []*kong.Flag
}

func describe(n *kong.Node, path string, inherited []*kong.Flag) *command {
	c := &command{Path: strings.TrimSpace(path + " " + n.Name), Name: n.Name, Help: n.Help, Arguments: n.Positional}
	c.Own = slices.DeleteFunc(slices.Clone(n.Flags), func(f *kong.Flag) bool { return f.Hidden })
	c.Flags = slices.Concat(c.Own, inherited)
	for _, a := range n.Positional {
		c.Usage += " " + a.Summary()
	}
	for _, child := range n.Children {
		if !child.Hidden {
			c.Commands = append(c.Commands, describe(child, c.Path, c.Flags))
		}
	}
	return c
}

// All returns c and every command below it.
func (c *command) All() []*command {
	all := []*command{c}
	for _, child := range c.Commands {
		all = append(all, child.All()...)
	}
	return all
}

// Choices returns the words that its arguments may be, where they are fixed.
func (c *command) Choices() (words []string) {
	for _, a := range c.Arguments {
		words = append(words, choices(a)...)
	}
	return words
}

func choices(v *kong.Value) []string {
	if v.Enum == "" {
		return nil
	}
	return v.EnumSlice()
}

// Page writes the manual page.
func Page(w io.Writer, app *kong.Application, version string) error {
	return write(w, "man", app, version)
}

// Completion writes the script for bash, zsh or fish.
func Completion(w io.Writer, app *kong.Application, shell string) error {
	return write(w, shell, app, "")
}

func write(w io.Writer, name string, app *kong.Application, version string) error {
	t, err := template.New(name+".tmpl").Funcs(template.FuncMap{
		"version": func() string { return version },
		"choices": choices,
		"join":    func(words []string) string { return strings.Join(words, " ") },
		"quote":   func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" },
		"roff":    roff,
	}).ParseFS(templates, name+".tmpl")
	if err != nil {
		return err
	}
	return t.Execute(w, describe(app.Node, "", nil))
}

// roff keeps text from being taken for requests or escapes.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n", " ", "'", `\(aq`, "`", `\(ga`).Replace(text)
}
