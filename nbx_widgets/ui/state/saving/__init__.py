"""Work that saves itself: where it goes, and how it is offered again."""
