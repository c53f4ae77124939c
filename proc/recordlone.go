package proc

import "millrace/record"

// OmitFrame says that a new set will hold one record, which is to stand by itself: in JSON, with no array round it.
func (s *RecordSet) OmitFrame() { record.OmitFrame(s.writer) }
