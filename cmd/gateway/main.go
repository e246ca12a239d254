// Command gateway reads a plant's tags, lifts them into RDF Messages, keeps them
// on disk and forwards them.
package main

import (
	"os"

	"github.com/taglift/taglift"
)

func main() { os.Exit(taglift.Main()) }
