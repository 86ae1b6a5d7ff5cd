"""An action as it is read: by people, as a card, and by the model, as a message."""
