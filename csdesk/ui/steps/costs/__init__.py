"""What does each outcome of each action cost? Is that coherent?"""
