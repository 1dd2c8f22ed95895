"""The gateway and the control plane: the only places that wire features together."""
