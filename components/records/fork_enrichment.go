package records

import (
	"millrace/flowfile"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ForkEnrichment", forkEnrichment) }

const (
	enrichmentGroup, enrichmentRole = "enrichment.group.id", "enrichment.role"
	roleOriginal, roleEnrichment    = "ORIGINAL", "ENRICHMENT"
)

func forkEnrichment(s *proc.Spec) proc.Run {
	s.Doc("Makes a copy of each FlowFile, and labels the two so that JoinEnrichment can put them together again.").Stable().Pure()
	s.Tags("fork", "join", "enrich", "record")
	s.Writes(enrichmentGroup, "An id that the two share.")
	s.Writes(enrichmentRole, roleOriginal+" or "+roleEnrichment+".")
	original := s.Rel("original", "The FlowFile. Lead it to JoinEnrichment.")
	enrichment := s.Rel("enrichment", "The copy. Lead it to JoinEnrichment by way of whatever turns it into the further data.")
	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		f.Set(enrichmentGroup, flowfile.NewUUID().String()).To(original).Set(enrichmentRole, roleOriginal)
		f.To(enrichment).Set(enrichmentRole, roleEnrichment)
		return nil
	})
}
