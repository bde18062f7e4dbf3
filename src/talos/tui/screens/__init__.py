"""The screens that open over the chat, and the few pieces that they are all made of."""
