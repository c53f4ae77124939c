package packaging

import (
	"strings"

	"millrace/components/internal/resource"
	"millrace/lang/el"
	"millrace/proc"
)

const maxResource = 4 << 20

// readResource returns the XML that a property holds, or names by a path or URL.
func readResource(c *proc.Ctx, value string) (string, error) {
	if value = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")); strings.HasPrefix(value, "<") {
		return value, nil
	}
	if resource.IsRemote(value) {
		return resource.Text(resource.Read(c, value, maxResource))
	}
	// The path may come from the retired config-file, which took expressions.
	template, err := el.Compile(value, nil)
	if err != nil {
		return "", err
	}
	path, err := template.Eval(c.Environment())
	if err != nil {
		return "", err
	}
	return resource.Text(resource.ReadFile(c, path, maxResource))
}
