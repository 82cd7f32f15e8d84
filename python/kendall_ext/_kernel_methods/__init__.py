"""The discriminant, ridge, PCA and k-means in a kernel's space, and nearest neighbours."""
