package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"millrace/internal/settings"
	"millrace/internal/store"
	"millrace/lang/units"
)

func repairCommand() *cobra.Command {
	const groups = settings.File | settings.Data | settings.Content
	command := &cobra.Command{
		Use:   "repair",
		Short: "Check a data folder, and salvage what damage has left",
		Long: `Reads all of a data folder that no Millrace is using, and makes it fit to start from again. It deletes nothing.
A FlowFile that is not whole leaves its queue, and what remains of it is written to the folder "salvage".

Exit status:
  0  nothing is lost
  1  something is, and the report says what
  3  the data folder is in use, or cannot be read or written`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			s, err := loadSettings(c, groups)
			if err != nil {
				return err
			}
			report, err := store.Repair(s.Engine.Store)
			if err != nil {
				return exit{statusStore, err}
			}
			if writeReport(c.OutOrStdout(), report); !report.Lossless() {
				return exit{statusFailed, nil}
			}
			return nil
		},
	}
	settings.Declare(command.Flags(), groups)
	return command
}

func writeReport(w io.Writer, r *store.Report) {
	say := func(format string, args ...any) { fmt.Fprintln(w, sentence(fmt.Sprintf(format, args...))) }
	for _, damage := range r.Damage {
		say("%v", damage)
	}
	if r.LostFrames > 0 {
		say("Lost: %s. A FlowFile that entered the flow in one, and had not moved since, is gone", units.Plural(int64(r.LostFrames), "transaction"))
	}
	if r.LostEnd {
		say("Lost: the end of the journal. FlowFiles that entered the flow in it are gone, and nothing tells how many. Others may be delivered twice")
	}
	if r.LostFlowFiles > 0 {
		say("Lost: %s of a long queue", units.Plural(r.LostFlowFiles, "FlowFile"))
	}
	if r.Repeated > 0 {
		say("Put back to an earlier step, so that they may be delivered twice: %s", units.Plural(int64(r.Repeated), "FlowFile"))
	}
	for _, s := range r.Salvaged {
		say("Set aside: %q, because %s. What remains of it is in %s, and its attributes are beside that", s.Attributes["filename"], s.Why, s.Path)
	}
	verdict := "The data folder can be used again"
	if r.Lossless() {
		if verdict = "Nothing is lost"; len(r.Damage) == 0 {
			verdict = "No damage was found"
		}
	}
	say("%s. Queued and whole: %s", verdict, units.Plural(r.Queued, "FlowFile"))
}
