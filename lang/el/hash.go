package el

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/lang/digest"
)

func hashOf(c *call) evalFunc {
	algorithm := prepare(c, 1, false, digest.Lookup)
	return c.onText(null, func(e env, s string) value {
		state := algorithm(e).need(c, 1)()
		state.Write([]byte(s))
		return text(hex.EncodeToString(state.Sum(nil)))
	})
}

// parseUUID is as lenient as Java: each of the five parts may have any number of digits.
func parseUUID(s string) (id uuid.UUID, err error) {
	parts := strings.Split(s, "-")
	valid := len(parts) == 5 && len(s) <= 36
	for i, end := 0, 0; valid && i < len(parts); i++ {
		n, err := strconv.ParseInt(parts[i], 16, 64)
		start := end
		end += [...]int{4, 2, 2, 2, 6}[i]
		for at := end - 1; at >= start; at-- {
			id[at], n = byte(n), n>>8
		}
		valid = err == nil
	}
	if !valid {
		return id, fmt.Errorf("the namespace %.40q is not a UUID", s)
	}
	return id, nil
}

func nameUUID(version int) func(*call) evalFunc {
	derive := uuid.NewMD5
	if version == 5 {
		derive = uuid.NewSHA1
	}
	return func(c *call) evalFunc {
		namespace := prepare(c, 1, false, parseUUID)
		return c.onText(null, func(e env, s string) value {
			space := uuid.Nil
			if p := namespace(e); p != nil {
				space = p.need(c, 1)
			}
			return text(derive(space, []byte(s)).String())
		})
	}
}
