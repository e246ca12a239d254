package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
)

// startProfiles has stop write the profiles of the time between into a folder.
// Until then, the profiles that the folder holds stay as they are.
func startProfiles(dir string) (stop func() error, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// Find out now, and not after the run, whether the folder takes files.
	probe, err := os.CreateTemp(dir, ".pprof")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return nil, err
	}
	var cpu, heap bytes.Buffer
	if err := pprof.StartCPUProfile(&cpu); err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		runtime.GC()
		return errors.Join(pprof.WriteHeapProfile(&heap),
			os.WriteFile(filepath.Join(dir, "cpu.pprof"), cpu.Bytes(), 0o644),
			os.WriteFile(filepath.Join(dir, "heap.pprof"), heap.Bytes(), 0o644))
	}, nil
}
