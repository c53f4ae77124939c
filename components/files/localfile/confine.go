package localfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"millrace/lang/el"
	"millrace/proc"
)

// CheckName returns an error unless name, which came from data, stands for a file directly inside a folder.
// The error continues a sentence that ends with the name.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("which is empty")
	case strings.Contains(name, "\x00"):
		return errors.New("which holds a NUL character")
	case name == "." || strings.Contains(name, "/") || leavesOnWindows(name):
		return errors.New("which is a path and not just a name")
	case runtime.GOOS == "windows" && (strings.ContainsAny(name, `\:`) || !filepath.IsLocal(name)):
		return errors.New("which Windows does not take as the name of a file")
	}
	return nil
}

// leavesOnWindows counts on every system, because the folder may be a share that Windows serves or reads.
func leavesOnWindows(name string) bool {
	if !strings.Contains(name, `\`) {
		return name == ".."
	}
	parts := strings.Split(name, `\`)
	return parts[0] == "" || len(parts[0]) == 2 && parts[0][1] == ':' || slices.Contains(parts, "..")
}

// mark surrounds the result of each expression. No path can hold it.
const mark = "\x00"

// Directory evaluates a property that names a folder, or a program to run. Each expression in it may lead further down,
// but none may climb with ".." above the place where it stands.
func Directory(p *proc.PerFile[string], f el.Scope) (string, error) {
	if dir, ok := p.Constant(); ok {
		return dir, nil
	}
	holdsMark := false
	marked, err := p.ForEscaped(f, func(value string) string {
		holdsMark = holdsMark || strings.Contains(value, mark)
		return mark + value + mark
	})
	dir := strings.ReplaceAll(marked, mark, "")
	switch {
	case err != nil:
		return "", err
	case holdsMark:
		return "", fmt.Errorf("%q comes out with a NUL character. Check the attributes that it uses", p.Name())
	case dir == "":
		return "", fmt.Errorf("%q comes out empty. Check the attributes that it uses", p.Name())
	case climbs(marked):
		return "", fmt.Errorf(`%q comes out as %s, in which an expression climbs to a folder above with "..". `+
			"Check the attributes that it uses", p.Name(), proc.Quote(dir))
	}
	return dir, nil
}

func climbs(marked string) bool {
	depth, inValue := 0, false // depth counts the folders that the current expression alone has led down
	for segment := range strings.SplitSeq(strings.ReplaceAll(marked, `\`, "/"), "/") {
		fromData, written := inValue, false
		for i, piece := range strings.Split(segment, mark) {
			if i > 0 {
				if fromData, inValue = true, !inValue; inValue {
					depth = 0
				}
			}
			written = written || !inValue && piece != ""
		}
		switch name := strings.ReplaceAll(segment, mark, ""); {
		case !fromData || name == "" || name == ".":
		case name == "..":
			if depth--; depth < 0 {
				return true
			}
		case !written:
			depth++
		}
	}
	return false
}
