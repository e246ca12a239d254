package expr

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

func now(env *Env, _ []xsd.Value) xsd.Value {
	if env.Now.IsZero() {
		env.Now = time.Now()
	}
	return xsd.Instant(env.Now)
}

func (env *Env) source() *rand.Rand {
	if env.random == nil {
		env.random = rand.New(rand.NewPCG(env.Seed, env.Seed))
	}
	return env.random
}

func random(env *Env, _ []xsd.Value) xsd.Value { return xsd.Real(env.source().Float64()) }

// uuid returns a UUID of version 4.
func (env *Env) uuid() string {
	a, b := env.source().Uint64(), env.source().Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xFFFF, a&0xFFF, b>>50|0x8000, b&(1<<48-1))
}

func uuidIRI(env *Env, _ []xsd.Value) xsd.Value  { return xsd.Of(rdf.IRI("urn:uuid:" + env.uuid())) }
func uuidText(env *Env, _ []xsd.Value) xsd.Value { return xsd.Text(env.uuid()) }

// NewBlank returns a blank node that no evaluation with another seed makes.
func (env *Env) NewBlank() rdf.Term {
	env.blanks++
	return rdf.Blank("q" + strconv.FormatUint(env.Seed, 36) + "_" + strconv.FormatUint(env.blanks, 10))
}

// NextSolution makes BNODE forget the names that it was given.
func (env *Env) NextSolution() { env.named = nil }

func blank(env *Env, args []xsd.Value) xsd.Value {
	if len(args) == 0 {
		return xsd.Of(env.NewBlank())
	}
	if args[0].Kind != xsd.String {
		return xsd.Value{}
	}
	if env.named == nil {
		env.named = map[string]rdf.Term{}
	}
	name := args[0].Lexical()
	if env.named[name].IsZero() {
		env.named[name] = env.NewBlank()
	}
	return xsd.Of(env.named[name])
}
