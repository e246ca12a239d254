package unit

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
)

//go:embed units.txt
var tableText string

// builtin returns the table of units.txt, which it reads on first use.
var builtin = sync.OnceValue(func() *table {
	t, err := parseTable(tableText)
	if err != nil {
		panic(err)
	}
	return t
})

// An index finds units by one sort of key. Several units mean an ambiguity.
type index map[string][]*entry

func (x index) add(key string, e *entry) { x[key] = union(x[key], []*entry{e}) }

// union joins lists into a new one, without repeats.
func union(lists ...[]*entry) []*entry {
	var all []*entry
	for _, e := range slices.Concat(lists...) {
		if !slices.Contains(all, e) {
			all = append(all, e)
		}
	}
	return all
}

// A table holds the units, under every way to write them.
type table struct {
	entries []*entry

	qudt, unece index // by the name or code itself
	ucum        index // by symbolKey
	shown       index // first symbols, by symbolKey
	symbols     index // all symbols, by symbolKey
	anyCase     index // symbols whose case does not matter, by foldKey
	folded      index // all symbols, by foldKey
	english     index // by nameKey
	formulas    index // by formula.key

	advice    map[string]string // for what QUDT lacks, by foldKey
	spellings []string          // to suggest from
}

func parseTable(text string) (*table, error) {
	t := &table{
		qudt: index{}, unece: index{}, ucum: index{}, shown: index{}, symbols: index{},
		anyCase: index{}, folded: index{}, english: index{}, formulas: index{}, advice: map[string]string{},
	}
	var section kind
	for i, line := range strings.Split(text, "\n") {
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section.quantity, section.variant, _ = strings.Cut(strings.Trim(line, "[]"), ": ")
		case line[0] == '!':
			symbols, advice, _ := strings.Cut(line[1:], "|")
			for _, symbol := range list(symbols) {
				t.advice[foldKey(tidy(symbol))] = strings.TrimSpace(advice)
			}
		default:
			e, err := parseEntry(line, section, t.shownWord)
			if err != nil {
				return nil, fmt.Errorf("units.txt:%d: %w", i+1, err)
			}
			t.add(e)
		}
	}
	slices.Sort(t.spellings)
	return t, nil
}

func (t *table) add(e *entry) {
	t.entries = append(t.entries, e)
	t.shown.add(symbolKey(tidy(e.symbol())), e)
	t.formulas.add(e.formula.key(), e)
	for _, name := range e.qudt {
		if t.qudt[name] == nil { // BAR is bar; barg only borrows the name
			t.qudt.add(name, e)
			t.spellings = append(t.spellings, name)
		}
	}
	for _, code := range e.unece {
		t.unece.add(code, e)
	}
	for _, code := range e.ucum {
		t.ucum.add(symbolKey(tidy(code)), e)
	}
	for _, symbol := range e.symbols {
		symbol, free := strings.CutPrefix(symbol, anyCase)
		t.symbols.add(symbolKey(tidy(symbol)), e)
		t.folded.add(foldKey(tidy(symbol)), e)
		if free {
			t.anyCase.add(foldKey(tidy(symbol)), e)
		}
		t.spellings = append(t.spellings, symbol)
	}
	for _, name := range e.english {
		t.english.add(nameKey(tidy(name)), e)
		t.spellings = append(t.spellings, name)
	}
}

// shownWord is the vocabulary of definitions.
func (t *table) shownWord(text string) []*entry { return t.shown[symbolKey(text)] }

// ucumWord is the vocabulary of UCUM.
func (t *table) ucumWord(text string) []*entry { return t.ucum[symbolKey(text)] }

// foldedWord is the vocabulary of someone who pays no heed to case.
func (t *table) foldedWord(text string) []*entry {
	return union(t.folded[foldKey(text)], t.english[nameKey(text)])
}

// plantWord is the vocabulary of a tag list: symbols, then names, then UCUM.
func (t *table) plantWord(text string) []*entry {
	if found := t.symbols[symbolKey(text)]; found != nil {
		return found
	}
	if found := union(t.anyCase[foldKey(text)], t.english[nameKey(text)]); found != nil {
		return found
	}
	return t.ucumWord(text)
}

// read returns the units that text may mean, as one word or as a formula.
func (t *table) read(text string, v vocabulary) []*entry {
	found := v(tidy(text))
	for _, f := range v.formulas(text) {
		found = union(found, t.formulas[f.key()])
	}
	return found
}
