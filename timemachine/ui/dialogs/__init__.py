"""The modal dialogs, which ask the user for a decision. Results are told in notices instead."""
