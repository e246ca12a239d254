package appliance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// GRUB's record of the slots. It is overwritten in place, as GRUB itself does,
// and so never changes the FAT. What matters of it lies in one sector.
const (
	grubEnv       = "/efi/EFI/debian/grubenv"
	grubEnvSpare  = grubEnv + ".spare"
	grubEnvHeader = "# GRUB Environment Block\n"
	grubEnvSize   = 1024
)

// slots says what GRUB starts: trial once, if there is one, and otherwise good.
type slots struct{ good, trial string }

func isSlot(name string) bool { return name == "a" || name == "b" }

// bootedSlot returns the running slot, and whether it is still on trial.
func (m *Machine) bootedSlot() (slot string, onTrial bool) {
	cmdline := m.read("/proc/cmdline")
	return valueOf(cmdline, "rauc.slot"), slices.Contains(strings.Fields(cmdline), "taglift.trial") && !m.has(confirmedMark)
}

// readSlots reads the record as grub.cfg does.
func (m *Machine) readSlots() slots {
	s := slots{good: "a"}
	for _, path := range []string{grubEnvSpare, grubEnv} {
		if text := m.read(path); strings.HasPrefix(text, grubEnvHeader) && isSlot(valueOf(text, "good")) {
			s = slots{valueOf(text, "good"), valueOf(text, "trial")}
		}
	}
	return s
}

func (m *Machine) writeSlots(s slots) error {
	write := func(path, trial string) error {
		text := fmt.Sprintf("%sgood=%s\ntrial=%s\n", grubEnvHeader, s.good, trial)
		if text += strings.Repeat("#", grubEnvSize-len(text)); text == m.read(path) {
			return nil
		}
		return m.overwrite(path, []byte(text))
	}
	if err := write(grubEnv, s.trial); err != nil {
		return err
	}
	return write(grubEnvSpare, "")
}

// BootState answers a call of RAUC's custom boot loader interface.
func (m *Machine) BootState(args []string) (string, error) {
	s := m.readSlots()
	if slices.Equal(args, []string{"get-primary"}) {
		if isSlot(s.trial) {
			return s.trial, nil
		}
		return s.good, nil
	}
	if len(args) < 2 || !isSlot(args[1]) {
		return "", fmt.Errorf("%q is not a call about slot a or b", args)
	}
	slot := args[1]
	switch strings.Join(slices.Delete(slices.Clone(args), 1, 2), " ") {
	case "get-state":
		if slot == s.good || slot == s.trial {
			return "good", nil
		}
		return "bad", nil
	case "set-primary":
		if s.trial = slot; slot == s.good {
			s.trial = ""
		}
	case "set-state good":
		s = slots{good: slot}
	case "set-state bad":
		// RAUC calls this before it writes to a slot.
		if slot == s.good {
			return "", errors.New("slot " + slot + " is the only one that is known to work")
		}
		s.trial = ""
	default:
		return "", fmt.Errorf("unknown call %q", args)
	}
	return "", m.writeSlots(s)
}
