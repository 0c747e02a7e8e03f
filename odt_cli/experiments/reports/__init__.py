"""One module a report. A config names it, and it has `report(study: Study) -> Report`."""
