package cli

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// becomeOwner makes root the user who owns a store. Otherwise the keys and
// cursors that a command writes there would be closed to the service.
func becomeOwner(dir string) error {
	var stat syscall.Stat_t
	if os.Geteuid() != 0 || syscall.Stat(dir, &stat) != nil || stat.Uid == 0 {
		return nil
	}
	groups := []int{int(stat.Gid)}
	if owner, err := user.LookupId(fmt.Sprint(stat.Uid)); err == nil {
		ids, _ := owner.GroupIds() // They only matter for serial ports.
		for _, id := range ids {
			if n, err := strconv.Atoi(id); err == nil {
				groups = append(groups, n)
			}
		}
	}
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(int(stat.Gid)), syscall.Setuid(int(stat.Uid))); err != nil {
		return fmt.Errorf("cannot act as the owner of %s: %w", dir, err)
	}
	return nil
}
