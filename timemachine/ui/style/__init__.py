"""How the window looks: the theme's colours and fonts, the style sheet, and the icons."""
